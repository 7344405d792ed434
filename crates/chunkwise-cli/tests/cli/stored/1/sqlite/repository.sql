PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE BATCH_JOB_INSTANCE (
    JOB_INSTANCE_ID INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    VERSION INTEGER,
    JOB_NAME VARCHAR(100) NOT NULL,
    JOB_KEY VARCHAR(32) NOT NULL,
    CONSTRAINT JOB_INST_UN UNIQUE (JOB_NAME, JOB_KEY)
);
INSERT INTO BATCH_JOB_INSTANCE VALUES(1,0,'load','afa8c64f092bbaaad54774762c49a784');
INSERT INTO BATCH_JOB_INSTANCE VALUES(2,0,'export','358cbdc955bb395ef6ceeb8dfcd658c9');
INSERT INTO BATCH_JOB_INSTANCE VALUES(3,0,'load','9fe327b888ed4a26d3bbb68f6e3984b1');
INSERT INTO BATCH_JOB_INSTANCE VALUES(4,0,'export','5e631b47c6e813cb469d29703d6c81b8');
INSERT INTO BATCH_JOB_INSTANCE VALUES(5,0,'inbox','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(6,0,'keys','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(7,0,'flow','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(8,0,'review','9db8a01bee4d993e6f830a455c484664');
INSERT INTO BATCH_JOB_INSTANCE VALUES(9,0,'review','92fd7e221632cffce9549ac7ca6d692f');
INSERT INTO BATCH_JOB_INSTANCE VALUES(10,0,'json','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(11,0,'xml','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(12,0,'lines','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(13,0,'fixed','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(14,0,'records','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(15,0,'split','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(16,0,'groups','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(17,0,'ranges','d41d8cd98f00b204e9800998ecf8427e');
CREATE TABLE BATCH_JOB_EXECUTION (
    JOB_EXECUTION_ID INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    VERSION INTEGER,
    JOB_INSTANCE_ID INTEGER NOT NULL,
    CREATE_TIME TIMESTAMP NOT NULL,
    START_TIME TIMESTAMP,
    END_TIME TIMESTAMP,
    STATUS VARCHAR(10),
    EXIT_CODE VARCHAR(100),
    EXIT_MESSAGE VARCHAR(2500),
    LAST_UPDATED TIMESTAMP,
    CONSTRAINT JOB_INST_EXEC_FK FOREIGN KEY (JOB_INSTANCE_ID) REFERENCES BATCH_JOB_INSTANCE
);
INSERT INTO BATCH_JOB_EXECUTION VALUES(1,2,1,'2026-12-31 07:22:56.195','2026-12-31 07:22:56.195','2026-12-31 07:22:56.227','COMPLETED','COMPLETED WITH SKIPS','','2026-12-31 07:22:56.227');
INSERT INTO BATCH_JOB_EXECUTION VALUES(2,2,2,'2026-12-31 07:22:56.277','2026-12-31 07:22:56.277','2026-12-31 07:22:56.306','COMPLETED','COMPLETED','','2026-12-31 07:22:56.306');
INSERT INTO BATCH_JOB_EXECUTION VALUES(3,1,3,'2026-12-31 07:22:56.361','2026-12-31 07:22:56.361',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:56.366');
INSERT INTO BATCH_JOB_EXECUTION VALUES(4,1,4,'2026-12-31 07:22:56.429','2026-12-31 07:22:56.429',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:56.433');
INSERT INTO BATCH_JOB_EXECUTION VALUES(5,2,5,'2026-12-31 07:22:56.500','2026-12-31 07:22:56.500',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:56.524');
INSERT INTO BATCH_JOB_EXECUTION VALUES(6,4,6,'2026-12-31 07:22:56.586','2026-12-31 07:22:56.586',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:56.649');
INSERT INTO BATCH_JOB_EXECUTION VALUES(7,4,7,'2026-12-31 07:22:56.710','2026-12-31 07:22:56.710',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:56.747');
INSERT INTO BATCH_JOB_EXECUTION VALUES(8,2,8,'2026-12-31 07:22:56.789','2026-12-31 07:22:56.789','2026-12-31 07:22:56.808','STOPPED','STOPPED','','2026-12-31 07:22:56.808');
INSERT INTO BATCH_JOB_EXECUTION VALUES(9,2,9,'2026-12-31 07:22:56.850','2026-12-31 07:22:56.850','2026-12-31 07:22:56.870','FAILED','FAILED','`sh` failed with exit status: 1','2026-12-31 07:22:56.870');
INSERT INTO BATCH_JOB_EXECUTION VALUES(10,1,10,'2026-12-31 07:22:56.909','2026-12-31 07:22:56.909',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:56.912');
INSERT INTO BATCH_JOB_EXECUTION VALUES(11,1,11,'2026-12-31 07:22:56.965','2026-12-31 07:22:56.965',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:56.969');
INSERT INTO BATCH_JOB_EXECUTION VALUES(12,1,12,'2026-12-31 07:22:57.023','2026-12-31 07:22:57.023',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:57.027');
INSERT INTO BATCH_JOB_EXECUTION VALUES(13,1,13,'2026-12-31 07:22:57.080','2026-12-31 07:22:57.080',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:57.083');
INSERT INTO BATCH_JOB_EXECUTION VALUES(14,1,14,'2026-12-31 07:22:57.139','2026-12-31 07:22:57.139',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:57.142');
INSERT INTO BATCH_JOB_EXECUTION VALUES(15,1,15,'2026-12-31 07:22:57.189','2026-12-31 07:22:57.189',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:57.192');
INSERT INTO BATCH_JOB_EXECUTION VALUES(16,1,16,'2026-12-31 07:22:57.238','2026-12-31 07:22:57.238',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:57.242');
INSERT INTO BATCH_JOB_EXECUTION VALUES(17,3,17,'2026-12-31 07:22:57.287','2026-12-31 07:22:57.287',NULL,'STARTED','UNKNOWN','','2026-12-31 07:22:57.317');
CREATE TABLE BATCH_JOB_EXECUTION_PARAMS (
    JOB_EXECUTION_ID INTEGER NOT NULL,
    PARAMETER_NAME VARCHAR(100) NOT NULL,
    PARAMETER_TYPE VARCHAR(100) NOT NULL,
    PARAMETER_VALUE VARCHAR(2500),
    IDENTIFYING CHAR(1) NOT NULL,
    CONSTRAINT JOB_EXEC_PARAMS_FK FOREIGN KEY (JOB_EXECUTION_ID) REFERENCES BATCH_JOB_EXECUTION
);
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(1,'batch','java.lang.Long','7','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(1,'day','java.time.LocalDate','2025-01-01','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(1,'note','java.lang.String','Zoë''s','N');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(2,'night','java.lang.Long','1','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(3,'batch','java.lang.Long','7','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(3,'day','java.time.LocalDate','2025-01-02','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(3,'note','java.lang.String','Zoë''s','N');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(4,'night','java.lang.Long','2','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(8,'case','java.lang.String','stopped','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(8,'status','java.lang.Long','4','N');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(9,'case','java.lang.String','failed','Y');
INSERT INTO BATCH_JOB_EXECUTION_PARAMS VALUES(9,'status','java.lang.Long','1','N');
CREATE TABLE BATCH_STEP_EXECUTION (
    STEP_EXECUTION_ID INTEGER NOT NULL PRIMARY KEY AUTOINCREMENT,
    VERSION INTEGER NOT NULL,
    STEP_NAME VARCHAR(100) NOT NULL,
    JOB_EXECUTION_ID INTEGER NOT NULL,
    CREATE_TIME TIMESTAMP NOT NULL,
    START_TIME TIMESTAMP,
    END_TIME TIMESTAMP,
    STATUS VARCHAR(10),
    COMMIT_COUNT INTEGER,
    READ_COUNT INTEGER,
    FILTER_COUNT INTEGER,
    WRITE_COUNT INTEGER,
    READ_SKIP_COUNT INTEGER,
    WRITE_SKIP_COUNT INTEGER,
    PROCESS_SKIP_COUNT INTEGER,
    ROLLBACK_COUNT INTEGER,
    EXIT_CODE VARCHAR(100),
    EXIT_MESSAGE VARCHAR(2500),
    LAST_UPDATED TIMESTAMP,
    CONSTRAINT JOB_EXEC_STEP_FK FOREIGN KEY (JOB_EXECUTION_ID) REFERENCES BATCH_JOB_EXECUTION
);
INSERT INTO BATCH_STEP_EXECUTION VALUES(1,4,'load',1,'2026-12-31 07:22:56.198','2026-12-31 07:22:56.198','2026-12-31 07:22:56.223','COMPLETED',1,2,0,2,1,0,0,0,'COMPLETED','','2026-12-31 07:22:56.223');
INSERT INTO BATCH_STEP_EXECUTION VALUES(2,4,'export',2,'2026-12-31 07:22:56.281','2026-12-31 07:22:56.281','2026-12-31 07:22:56.303','COMPLETED',1,2,0,2,0,0,0,0,'COMPLETED','','2026-12-31 07:22:56.303');
INSERT INTO BATCH_STEP_EXECUTION VALUES(3,2,'load',3,'2026-12-31 07:22:56.366','2026-12-31 07:22:56.366',NULL,'STARTED',1,3,0,2,0,1,0,3,'EXECUTING','','2026-12-31 07:22:56.383');
INSERT INTO BATCH_STEP_EXECUTION VALUES(4,2,'export',4,'2026-12-31 07:22:56.433','2026-12-31 07:22:56.433',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:56.452');
INSERT INTO BATCH_STEP_EXECUTION VALUES(5,3,'send',5,'2026-12-31 07:22:56.503','2026-12-31 07:22:56.503','2026-12-31 07:22:56.522','COMPLETED',1,8,0,8,0,0,0,0,'COMPLETED','','2026-12-31 07:22:56.522');
INSERT INTO BATCH_STEP_EXECUTION VALUES(6,2,'take',5,'2026-12-31 07:22:56.524','2026-12-31 07:22:56.524',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:56.539');
INSERT INTO BATCH_STEP_EXECUTION VALUES(7,3,'fill',6,'2026-12-31 07:22:56.590','2026-12-31 07:22:56.590','2026-12-31 07:22:56.606','COMPLETED',1,12,0,12,0,0,0,0,'COMPLETED','','2026-12-31 07:22:56.606');
INSERT INTO BATCH_STEP_EXECUTION VALUES(8,1,'copy',6,'2026-12-31 07:22:56.609','2026-12-31 07:22:56.609',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 07:22:56.618');
INSERT INTO BATCH_STEP_EXECUTION VALUES(9,5,'copy:partition0',6,'2026-12-31 07:22:56.623','2026-12-31 07:22:56.623','2026-12-31 07:22:56.646','COMPLETED',2,4,0,4,0,0,0,0,'COMPLETED','','2026-12-31 07:22:56.646');
INSERT INTO BATCH_STEP_EXECUTION VALUES(10,1,'copy:partition1',6,'2026-12-31 07:22:56.649','2026-12-31 07:22:56.649',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 07:22:56.657');
INSERT INTO BATCH_STEP_EXECUTION VALUES(11,3,'both.left.note',7,'2026-12-31 07:22:56.714','2026-12-31 07:22:56.714','2026-12-31 07:22:56.730','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 07:22:56.730');
INSERT INTO BATCH_STEP_EXECUTION VALUES(12,3,'both.right.note',7,'2026-12-31 07:22:56.716','2026-12-31 07:22:56.716','2026-12-31 07:22:56.734','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 07:22:56.734');
INSERT INTO BATCH_STEP_EXECUTION VALUES(13,3,'round',7,'2026-12-31 07:22:56.736','2026-12-31 07:22:56.736','2026-12-31 07:22:56.744','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 07:22:56.744');
INSERT INTO BATCH_STEP_EXECUTION VALUES(14,1,'round',7,'2026-12-31 07:22:56.747','2026-12-31 07:22:56.747',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 07:22:56.752');
INSERT INTO BATCH_STEP_EXECUTION VALUES(15,3,'inspect',8,'2026-12-31 07:22:56.793','2026-12-31 07:22:56.793','2026-12-31 07:22:56.806','COMPLETED',1,0,0,0,0,0,0,0,'REVIEW','','2026-12-31 07:22:56.806');
INSERT INTO BATCH_STEP_EXECUTION VALUES(16,2,'inspect',9,'2026-12-31 07:22:56.854','2026-12-31 07:22:56.854','2026-12-31 07:22:56.868','FAILED',0,0,0,0,0,0,0,1,'FAILED','`sh` failed with exit status: 1','2026-12-31 07:22:56.868');
INSERT INTO BATCH_STEP_EXECUTION VALUES(17,2,'copy',10,'2026-12-31 07:22:56.912','2026-12-31 07:22:56.912',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:56.925');
INSERT INTO BATCH_STEP_EXECUTION VALUES(18,2,'copy',11,'2026-12-31 07:22:56.969','2026-12-31 07:22:56.969',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:56.982');
INSERT INTO BATCH_STEP_EXECUTION VALUES(19,2,'copy',12,'2026-12-31 07:22:57.027','2026-12-31 07:22:57.027',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:57.040');
INSERT INTO BATCH_STEP_EXECUTION VALUES(20,2,'copy',13,'2026-12-31 07:22:57.083','2026-12-31 07:22:57.083',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:57.095');
INSERT INTO BATCH_STEP_EXECUTION VALUES(21,2,'copy',14,'2026-12-31 07:22:57.142','2026-12-31 07:22:57.142',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:57.156');
INSERT INTO BATCH_STEP_EXECUTION VALUES(22,2,'copy',15,'2026-12-31 07:22:57.192','2026-12-31 07:22:57.192',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:57.203');
INSERT INTO BATCH_STEP_EXECUTION VALUES(23,2,'copy',16,'2026-12-31 07:22:57.242','2026-12-31 07:22:57.242',NULL,'STARTED',1,5,0,5,0,0,0,0,'EXECUTING','','2026-12-31 07:22:57.254');
INSERT INTO BATCH_STEP_EXECUTION VALUES(24,1,'copy',17,'2026-12-31 07:22:57.290','2026-12-31 07:22:57.290',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 07:22:57.297');
INSERT INTO BATCH_STEP_EXECUTION VALUES(25,5,'copy:partition0',17,'2026-12-31 07:22:57.301','2026-12-31 07:22:57.301','2026-12-31 07:22:57.315','COMPLETED',3,5,0,5,0,0,0,0,'COMPLETED','','2026-12-31 07:22:57.315');
INSERT INTO BATCH_STEP_EXECUTION VALUES(26,2,'copy:partition1',17,'2026-12-31 07:22:57.317','2026-12-31 07:22:57.317',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 07:22:57.325');
CREATE TABLE BATCH_STEP_EXECUTION_CONTEXT (
    STEP_EXECUTION_ID INTEGER NOT NULL PRIMARY KEY,
    SHORT_CONTEXT VARCHAR(2500) NOT NULL,
    SERIALIZED_CONTEXT CLOB,
    CONSTRAINT STEP_EXEC_CTX_FK FOREIGN KEY (STEP_EXECUTION_ID) REFERENCES BATCH_STEP_EXECUTION
);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(1,'{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"orders\"],\"opened_by\":1,\"has_rows\":true}"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(2,'{"@class":"java.util.HashMap","mark.holder":"execution 2 of job `export`","mark.up_to":["java.lang.Long",3]}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(3,'{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"orders\"],\"opened_by\":3,\"has_rows\":true}"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(4,'{"@class":"java.util.HashMap","mark.above":["java.lang.Long",3],"mark.found":["java.lang.Long",3],"mark.holder":"execution 4 of job `export`","mark.up_to":["java.lang.Long",9]}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(5,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(6,'{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"taken\"],\"opened_by\":5,\"has_rows\":true}"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(7,'{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"numbers\"],\"opened_by\":6,\"has_rows\":true}"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(8,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(9,'{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"copied\"],\"opened_by\":6,\"has_rows\":true}","partition":["java.lang.Long",0]}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(10,'{"@class":"java.util.HashMap","chunkwise.tables":"{\"names\":[\"copied\"],\"opened_by\":6,\"has_rows\":false}","partition":["java.lang.Long",1]}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(11,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(12,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(13,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(14,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(15,'{"@class":"java.util.HashMap","exit_status":["java.lang.Long",4]}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(16,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(17,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(18,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(19,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(20,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(21,'{"@class":"java.util.HashMap","sum":["java.lang.Long",3]}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(22,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(23,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(24,'{"@class":"java.util.HashMap","output.joined.{joined}":true}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(25,'{"@class":"java.util.HashMap","output.joined.{joined}":true,"output.piece.{joined}":"{\"partition\":0,\"length\":99,\"crc32\":2504881771}","partition":["java.lang.Long",0]}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(26,'{"@class":"java.util.HashMap","output.joined.{joined}":true,"output.piece.{joined}":"{\"partition\":1,\"length\":87,\"crc32\":3855581878}","partition":["java.lang.Long",1]}',NULL);
CREATE TABLE BATCH_JOB_EXECUTION_CONTEXT (
    JOB_EXECUTION_ID INTEGER NOT NULL PRIMARY KEY,
    SHORT_CONTEXT VARCHAR(2500) NOT NULL,
    SERIALIZED_CONTEXT CLOB,
    CONSTRAINT JOB_EXEC_CTX_FK FOREIGN KEY (JOB_EXECUTION_ID) REFERENCES BATCH_JOB_EXECUTION
);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(1,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(2,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(3,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(4,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(5,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(6,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(7,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(8,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(9,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(10,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(11,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(12,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(13,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(14,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(15,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(16,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(17,'{"@class":"java.util.HashMap"}',NULL);
CREATE TABLE BATCH_JOB_INSTANCE_SEQ (ID INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO BATCH_JOB_INSTANCE_SEQ VALUES(17);
CREATE TABLE BATCH_JOB_EXECUTION_SEQ (ID INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO BATCH_JOB_EXECUTION_SEQ VALUES(17);
CREATE TABLE BATCH_STEP_EXECUTION_SEQ (ID INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO BATCH_STEP_EXECUTION_SEQ VALUES(26);
CREATE TABLE CHUNKWISE_REPOSITORY (
    ID VARCHAR(32) NOT NULL PRIMARY KEY,
    SCHEMA_VERSION INTEGER NOT NULL
);
INSERT INTO CHUNKWISE_REPOSITORY VALUES('dcc49ffc8db706331bbb0571ddb4cd36',1);
CREATE TABLE CHUNKWISE_IDENTITY (
    JOB_NAME VARCHAR(100) NOT NULL,
    PARAMETER_NAMES CLOB NOT NULL,
    PRIMARY KEY (JOB_NAME, PARAMETER_NAMES)
);
INSERT INTO CHUNKWISE_IDENTITY VALUES('load','["batch","day"]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('export','["night"]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('inbox','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('keys','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('flow','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('review','["case"]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('json','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('xml','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('lines','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('fixed','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('records','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('split','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('groups','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('ranges','[]');
CREATE TABLE CHUNKWISE_JOB_DETAILS (
    JOB_EXECUTION_ID INTEGER NOT NULL PRIMARY KEY,
    DETAILS CLOB NOT NULL
);
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(1,'{"source":"{folder}/load.toml","definition":"5566cc6d6ec7c26147f21e0a3d8e0ab4","failures":[],"killed":false,"earlier_steps":[],"series":"afa8c64f092bbaaad54774762c49a784","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(2,'{"source":"{folder}/export.toml","definition":"5b03e2ab900f0a5605bfa3862acec52b","failures":[],"killed":false,"earlier_steps":[],"series":"358cbdc955bb395ef6ceeb8dfcd658c9","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(3,'{"source":"{folder}/load.toml","definition":"5566cc6d6ec7c26147f21e0a3d8e0ab4","failures":[],"killed":false,"earlier_steps":[],"series":"9fe327b888ed4a26d3bbb68f6e3984b1","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(4,'{"source":"{folder}/export.toml","definition":"5b03e2ab900f0a5605bfa3862acec52b","failures":[],"killed":false,"earlier_steps":[],"series":"5e631b47c6e813cb469d29703d6c81b8","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(5,'{"source":"{folder}/inbox.toml","definition":"da0bcedaa7b28c18ae7889ca2901bd56","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(6,'{"source":"{folder}/keys.toml","definition":"e8d882d70edcdf55ff87d89e451cff9f","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(7,'{"source":"{folder}/flow.toml","definition":"3c1118e87a053a5b403d39f19fd4d832","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(8,'{"source":"{folder}/review.toml","definition":"0c68b4273f2f3bee05bd5ff56747bbe9","failures":[],"killed":false,"earlier_steps":[],"series":"9db8a01bee4d993e6f830a455c484664","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(9,'{"source":"{folder}/review.toml","definition":"0c68b4273f2f3bee05bd5ff56747bbe9","failures":[],"killed":false,"earlier_steps":[],"series":"92fd7e221632cffce9549ac7ca6d692f","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(10,'{"source":"{folder}/json.toml","definition":"0f4f6dee27a9a7eb542afc7fac6ddef5","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(11,'{"source":"{folder}/xml.toml","definition":"61cf01f8ed2d02e6fe5a3e3d62c59fc1","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(12,'{"source":"{folder}/lines.toml","definition":"49299bda6612503e1369da6654d3e922","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(13,'{"source":"{folder}/fixed.toml","definition":"75d5afd595fadeda6a36544c3d8c0d40","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(14,'{"source":"{folder}/records.toml","definition":"1eaefe6257f6235c523612e338955c1c","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(15,'{"source":"{folder}/split.toml","definition":"7738f9e80a92ff6a1b5c1f07c6f7f947","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(16,'{"source":"{folder}/groups.toml","definition":"29da009fe3292b1daa3455090c0a3a75","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(17,'{"source":"{folder}/ranges.toml","definition":"9a2c4d57fae13274952178353319de32","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
CREATE TABLE CHUNKWISE_SERIES (
    JOB_NAME VARCHAR(100) NOT NULL,
    SERIES_KEY VARCHAR(32) NOT NULL,
    JOB_INSTANCE_ID INTEGER NOT NULL,
    PRIMARY KEY (JOB_NAME, SERIES_KEY)
);
INSERT INTO CHUNKWISE_SERIES VALUES('load','afa8c64f092bbaaad54774762c49a784',1);
INSERT INTO CHUNKWISE_SERIES VALUES('export','358cbdc955bb395ef6ceeb8dfcd658c9',2);
INSERT INTO CHUNKWISE_SERIES VALUES('load','9fe327b888ed4a26d3bbb68f6e3984b1',3);
INSERT INTO CHUNKWISE_SERIES VALUES('export','5e631b47c6e813cb469d29703d6c81b8',4);
INSERT INTO CHUNKWISE_SERIES VALUES('inbox','d41d8cd98f00b204e9800998ecf8427e',5);
INSERT INTO CHUNKWISE_SERIES VALUES('keys','d41d8cd98f00b204e9800998ecf8427e',6);
INSERT INTO CHUNKWISE_SERIES VALUES('flow','d41d8cd98f00b204e9800998ecf8427e',7);
INSERT INTO CHUNKWISE_SERIES VALUES('review','9db8a01bee4d993e6f830a455c484664',8);
INSERT INTO CHUNKWISE_SERIES VALUES('review','92fd7e221632cffce9549ac7ca6d692f',9);
INSERT INTO CHUNKWISE_SERIES VALUES('json','d41d8cd98f00b204e9800998ecf8427e',10);
INSERT INTO CHUNKWISE_SERIES VALUES('xml','d41d8cd98f00b204e9800998ecf8427e',11);
INSERT INTO CHUNKWISE_SERIES VALUES('lines','d41d8cd98f00b204e9800998ecf8427e',12);
INSERT INTO CHUNKWISE_SERIES VALUES('fixed','d41d8cd98f00b204e9800998ecf8427e',13);
INSERT INTO CHUNKWISE_SERIES VALUES('records','d41d8cd98f00b204e9800998ecf8427e',14);
INSERT INTO CHUNKWISE_SERIES VALUES('split','d41d8cd98f00b204e9800998ecf8427e',15);
INSERT INTO CHUNKWISE_SERIES VALUES('groups','d41d8cd98f00b204e9800998ecf8427e',16);
INSERT INTO CHUNKWISE_SERIES VALUES('ranges','d41d8cd98f00b204e9800998ecf8427e',17);
CREATE TABLE CHUNKWISE_NOTE (
    TOPIC VARCHAR(100) NOT NULL,
    NAME VARCHAR(100) NOT NULL,
    BODY CLOB NOT NULL,
    PRIMARY KEY (TOPIC, NAME)
);
CREATE TABLE CHUNKWISE_STEP_DETAILS (
    STEP_EXECUTION_ID INTEGER NOT NULL PRIMARY KEY,
    RETRY_COUNT INTEGER NOT NULL,
    DETAILS CLOB NOT NULL
);
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(1,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":4,"position":[[["",{"offset":30,"xxh3":2045153021531981168,"line":5,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":30,"total":30},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":1}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(2,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":4,"position":[{"key":["id"],"last":[["integer","3"]],"upper":[["integer","3"]],"rows":2}],"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":2}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(3,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":[[["",{"offset":25,"xxh3":8832776209093234279,"line":4,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":25,"total":89},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":3}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(4,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[{"key":["id"],"last":[["integer","6"]],"upper":[["integer","9"]],"rows":2}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":4}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(5,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":[[["",{"offset":18,"xxh3":1288980964930627365,"line":10,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":18,"total":18},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":5}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(6,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":[{"messages":2}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":5}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(7,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":[[["",{"offset":58,"xxh3":17626136615926963709,"line":14,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":58,"total":58},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":6}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(8,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":1,"position":[{"id":{"epoch":1,"random":1561672612},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"above":null,"start":{"key":["n"],"last":[],"upper":[["integer","4"]],"rows":0},"rows_before":0}]},{"share":[{"above":[["integer","4"]],"start":{"key":["n"],"last":[],"upper":[["integer","8"]],"rows":0},"rows_before":4}]},{"share":[{"above":[["integer","8"]],"start":{"key":["n"],"last":[],"upper":[["integer","12"]],"rows":0},"rows_before":8}]}]}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":6},"is_managing":true}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(9,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":4,"position":[{"key":["n"],"last":[["integer","4"]],"upper":[["integer","4"]],"rows":4}],"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":1561672612},"index":0}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(10,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":1,"position":null,"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":1561672612},"index":1}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(11,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":7},"lane":{"name":"both.left","forks":[{"place":{"horizon":0,"furthest":0,"began":7},"has_run_a_step":false,"floor":0,"context":{"@class":"java.util.HashMap"}}],"context":{"@class":"java.util.HashMap"},"has_stopped_itself":false}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(12,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":7},"lane":{"name":"both.right","forks":[{"place":{"horizon":0,"furthest":0,"began":7},"has_run_a_step":false,"floor":0,"context":{"@class":"java.util.HashMap"}}],"context":{"@class":"java.util.HashMap"},"has_stopped_itself":false}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(13,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"exit_code":"COMPLETED","horizon":9223372036854775807,"furthest":9223372036854775807,"began":7}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(14,0,'{"pass":1,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":3,"position":null,"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"exit_code":"COMPLETED","horizon":9223372036854775807,"furthest":9223372036854775807,"began":7}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(15,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":3,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":8}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(16,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":1,"position":null,"is_complete":false},"failures":[{"class":"command","message":"`sh` failed with exit status: 1","place":null,"hint":null}],"killed":false,"has_loose_work":true,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":9}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(17,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"records":2,"xxh3":4831395885931527770,"columns":[["n","number"]]}]]],"is_complete":false},"failures":[],"progress":{"done":56,"total":56},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":10}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(18,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"records":2,"xxh3":119736154808591778,"columns":[["n","text"]]}]]],"is_complete":false},"failures":[],"progress":{"done":155,"total":155},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":11}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(19,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"offset":8,"xxh3":15311822939566587055,"lines":2,"records":2,"is_unended":false}]]],"is_complete":false},"failures":[],"progress":{"done":8,"total":28},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":12}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(20,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"offset":8,"xxh3":15311822939566587055,"line":2,"has_lines":true}]]],"is_complete":false},"failures":[],"progress":{"done":8,"total":28},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":13}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(21,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"records":3,"xxh3":4495524288685201567,"is_all":false}]]],"is_complete":false},"failures":[],"progress":{"done":15,"total":43},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":14}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(22,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"offset":14,"xxh3":12988101284398073571,"line":3,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":14,"total":58},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":15}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(23,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[{"reader":[["",{"offset":26,"xxh3":17913299250631497579,"line":6,"last":"Text","may_be_utf8":false}]],"keys":[[["text","a"]]]}],"is_complete":false},"failures":[],"progress":{"done":30,"total":58},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":16}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(24,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":1,"position":[{"id":{"epoch":1,"random":1121873731},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":7,"line":2,"bytes":{"offset":20,"xxh3":9657910025020384585},"lead":8101417322696174168}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":27,"line":7,"bytes":{"offset":16,"xxh3":10102629438798910644},"lead":7989639320836492705}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":43,"line":11,"bytes":{"offset":15,"xxh3":11772887313833349675},"lead":6621156057039502362}}],"withheld":["intake."]}]}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":17},"is_managing":true}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(25,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":4,"position":[[["",{"offset":20,"xxh3":8205653662212321955,"line":6,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":20,"total":20},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":1121873731},"index":0}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(26,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"offset":7,"xxh3":7844499804307389571,"line":2,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":7,"total":16},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":1121873731},"index":1}}');
CREATE TABLE CHUNKWISE_reject (
    step_key VARCHAR(32) NOT NULL,
    job_name TEXT NOT NULL,
    step_name TEXT NOT NULL,
    number BIGINT NOT NULL,
    phase TEXT NOT NULL,
    class TEXT NOT NULL,
    message TEXT NOT NULL,
    source TEXT,
    line BIGINT,
    heading BLOB NOT NULL,
    raw BLOB,
    mended BLOB,
    masked BOOLEAN NOT NULL,
    round BIGINT NOT NULL,
    resolved BOOLEAN NOT NULL,
    encoding TEXT,
    line_end BLOB,
    dedup_keys TEXT NOT NULL,
    cause VARCHAR(16) NOT NULL,
    PRIMARY KEY (step_key, number),
    UNIQUE (step_key, resolved, cause, number)
);
INSERT INTO CHUNKWISE_reject VALUES('e9397cf9732392f439d1be38b67d1bec','load','load',1,'read','data.conversion','column `total`: "many" is not a decimal number such as 1234.50','{folder}/orders-2025-01-01.csv',3,X'69642c746f74616c0a',X'322c6d616e79',NULL,0,0,0,NULL,NULL,'','09a93f853f6d5efa');
INSERT INTO CHUNKWISE_reject VALUES('df009aaf0b28045d889fa59af615ccb0','load','load',1,'write','data.constraint.not-null','table orders: NOT NULL constraint failed: orders.total','{folder}/orders-2025-01-02.csv',3,X'69642c746f74616c0a',X'352c',NULL,0,0,0,NULL,NULL,'','b2ee4c4405cd3754');
CREATE TABLE CHUNKWISE_state (
    state_key VARCHAR(32) NOT NULL PRIMARY KEY,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    type TEXT,
    value TEXT,
    version BIGINT NOT NULL
);
INSERT INTO CHUNKWISE_state VALUES('5b4c99c57e287c230bcec2fbf7e2c248','mark','exported','integer','3',7);
INSERT INTO CHUNKWISE_state VALUES('a1f31f3f8517e47986b93e401fa8c500','holder of mark','exported','text','execution 4 of job `export`',4);
CREATE TABLE CHUNKWISE_dedup (
    scope BLOB NOT NULL,
    dedup_key BLOB NOT NULL,
    seen_millis BIGINT NOT NULL,
    batch BIGINT NOT NULL,
    PRIMARY KEY (scope, dedup_key),
    UNIQUE (scope, seen_millis, dedup_key)
);
CREATE TABLE CHUNKWISE_checkpoint (
    step_key VARCHAR(32) NOT NULL PRIMARY KEY,
    job_name TEXT NOT NULL,
    step_name TEXT NOT NULL,
    repository TEXT NOT NULL,
    epoch BIGINT NOT NULL,
    seq BIGINT NOT NULL,
    owner TEXT,
    state TEXT
);
INSERT INTO CHUNKWISE_checkpoint VALUES('3e9ebdf6700feed401ed723ef8dab581','export','export','dcc49ffc8db706331bbb0571ddb4cd36',1,4,NULL,'{"format":1,"pass":0,"step_execution":2,"position":[{"key":["id"],"last":[["integer","3"]],"upper":[["integer","3"]],"rows":2}],"marks":[[{"file":[{"path":"{folder}/night-1.csv","length":23,"crc32":789534404,"layout":822735951}],"book":{"split":{"name":"night-1.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","mark.holder":"execution 2 of job `export`","mark.up_to":["java.lang.Long",3]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"COMPLETED","description":""},"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"6a34abb3e36a10068b64eef5ed2b0988"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('3d5f1747a5445a3147ebd30d222b7041','export','export','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":4,"position":[{"key":["id"],"last":[["integer","6"]],"upper":[["integer","9"]],"rows":2}],"marks":[[{"file":[{"path":"{folder}/night-2.csv","length":23,"crc32":4078833820,"layout":822735951}],"book":{"split":{"name":"night-2.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","mark.above":["java.lang.Long",3],"mark.found":["java.lang.Long",3],"mark.holder":"execution 4 of job `export`","mark.up_to":["java.lang.Long",9]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"a7d8fd74b28c28f3d2eeb1fad1f6da80"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('2c964a56afc415b69c478f365e1b9147','review','inspect','dcc49ffc8db706331bbb0571ddb4cd36',1,3,NULL,'{"format":1,"pass":0,"step_execution":15,"position":null,"marks":[],"context":{"@class":"java.util.HashMap","exit_status":["java.lang.Long",4]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"REVIEW","description":""},"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"6f881d4eba3cb7b81c174b2ccfc0d03d"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('5b98f3ad09986adff24649e4f3a04963','review','inspect','dcc49ffc8db706331bbb0571ddb4cd36',1,1,NULL,'{"format":1,"pass":0,"step_execution":16,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"ae7feb873082d9508662f52544836bf9"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('acf5101e46d936af379eea7c9b2bb34e','json','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":17,"position":[[["",{"records":2,"xxh3":4831395885931527770,"columns":[["n","number"]]}]]],"marks":[[{"file":[{"path":"{folder}/copy.json","length":18,"crc32":2383864467,"layout":1883608644}],"book":{"split":{"name":"copy.json","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":true}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"fda547c4eefea9d1628b765a3d8da0f8"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('3c9fcbdaba579de91a438fa048c841ea','xml','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":18,"position":[[["",{"records":2,"xxh3":119736154808591778,"columns":[["n","text"]]}]]],"marks":[[{"file":[{"path":"{folder}/copy.xml","length":101,"crc32":1361777017,"layout":2602412046}],"book":{"split":{"name":"copy.xml","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"466f499de931216954600e62471280ee"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('d5c75e4ab836733456d035cc7dec85bc','lines','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":19,"position":[[["",{"offset":8,"xxh3":15311822939566587055,"lines":2,"records":2,"is_unended":false}]]],"marks":[[{"file":[{"path":"{folder}/lines.txt","length":12,"crc32":1361401451,"layout":829775826}],"book":{"split":{"name":"lines.txt","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"3619a21aa60224b2da0fa3fc600631f1"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('3b1c2b8a59c0e3f2f1463aec2e30d0a9','fixed','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":20,"position":[[["",{"offset":8,"xxh3":15311822939566587055,"line":2,"has_lines":true}]]],"marks":[[{"file":[{"path":"{folder}/copy.jsonl","length":16,"crc32":3197683269,"layout":1642870990}],"book":{"split":{"name":"copy.jsonl","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":false}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"ffce699aa994377a49500b47af65479f"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('abb0f0535e9a234e459cebba7406abed','records','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":21,"position":[[["",{"records":3,"xxh3":4495524288685201567,"is_all":false}]]],"marks":[[{"file":[{"path":"{folder}/fixed.txt","length":16,"crc32":2748450524,"layout":154212974}],"book":{"split":{"name":"fixed.txt","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":{"counters":{"records":2,"rows":2,"groups":0,"before_group":[0,0]},"key":[],"group_totals":[],"file_totals":[["integer","2"],["integer","3"]]}}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","sum":["java.lang.Long",3]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"231421328d1dae82380d193adcf1f746"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('18d0084a9348bc09ed3a5e22a0fc1c1b','split','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":22,"position":[[["",{"offset":14,"xxh3":12988101284398073571,"line":3,"last":"Text","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/kind-{value}.csv.spool","length":29,"crc32":1085765169,"layout":373427815}],"book":{"split":{"name":"kind-{value}.csv","column":"kind","rows":null},"gzip":false,"shards":{"a":{"part":1,"rows":2,"state":null}},"files":1,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"d632e9b22694cc3113fccdbea435edb1"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('4821ee254b01af1b419b8632adc5a941','groups','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":23,"position":[{"reader":[["",{"offset":26,"xxh3":17913299250631497579,"line":6,"last":"Text","may_be_utf8":false}]],"keys":[[["text","a"]]]}],"marks":[[{"file":[{"path":"{folder}/groups.csv","length":14,"crc32":2695372948,"layout":3786469380}],"book":{"split":{"name":"groups.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":5,"written":5,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"9a40314fa7e2c7ac86b0ace660770ffd"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('63f17cb23bac8650d6f6db0690a5107a','ranges','copy','dcc49ffc8db706331bbb0571ddb4cd36',1,1,NULL,'{"format":1,"pass":0,"step_execution":24,"position":[{"id":{"epoch":1,"random":1121873731},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":7,"line":2,"bytes":{"offset":20,"xxh3":9657910025020384585},"lead":8101417322696174168}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":27,"line":7,"bytes":{"offset":16,"xxh3":10102629438798910644},"lead":7989639320836492705}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":43,"line":11,"bytes":{"offset":15,"xxh3":11772887313833349675},"lead":6621156057039502362}}],"withheld":["intake."]}]}],"marks":[[{"file":[{"path":"{folder}/ranges.csv","length":0,"crc32":0,"layout":0,"own":[{"inode":9978138,"born":{"secs":1798701777,"nanos":294814601}}]}],"book":{"split":{"name":"ranges.csv","column":null,"rows":null},"gzip":false,"shards":{},"files":0,"staged":[],"joined":["{folder}/ranges.csv",[]]}}]],"context":{"@class":"java.util.HashMap","output.joined.{joined}":true},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"de38e066122a6b1f811fc2646f02c273"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('664a960cef6a5ce60aa8565266bf3ee6','ranges','copy:partition0','dcc49ffc8db706331bbb0571ddb4cd36',1,4,NULL,'{"format":1,"pass":0,"step_execution":25,"position":[[["",{"offset":20,"xxh3":8205653662212321955,"line":6,"last":"Lf","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/ranges.csv.partition0","length":99,"crc32":2504881771,"layout":2980604748}],"book":{"split":{"name":"ranges.csv.partition0","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[],"is_piece":true}}]],"context":{"@class":"java.util.HashMap","output.joined.{joined}":true,"output.piece.{joined}":"{\"partition\":0,\"length\":99,\"crc32\":2504881771}","partition":["java.lang.Long",0]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":5,"written":5,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":3,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"01e10e568a2ee9d37abb58dd5c555767"},"plan":{"epoch":1,"random":1121873731}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('1baac7666f97e0edd8571e7b0b1b0ac5','ranges','copy:partition1','dcc49ffc8db706331bbb0571ddb4cd36',1,2,NULL,'{"format":1,"pass":0,"step_execution":26,"position":[[["",{"offset":7,"xxh3":7844499804307389571,"line":2,"last":"Text","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/ranges.csv.partition1","length":87,"crc32":3855581878,"layout":2980604748}],"book":{"split":{"name":"ranges.csv.partition1","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[],"is_piece":true}}]],"context":{"@class":"java.util.HashMap","output.joined.{joined}":true,"output.piece.{joined}":"{\"partition\":1,\"length\":87,\"crc32\":3855581878}","partition":["java.lang.Long",1]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"f9a914ce400379164ba7cc27d11bafed"},"plan":{"epoch":1,"random":1121873731}}');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_INSTANCE_SEQ',17);
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_EXECUTION_SEQ',17);
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_INSTANCE',17);
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_EXECUTION',17);
INSERT INTO sqlite_sequence VALUES('BATCH_STEP_EXECUTION_SEQ',26);
INSERT INTO sqlite_sequence VALUES('BATCH_STEP_EXECUTION',26);
CREATE INDEX CHUNKWISE_INSTANCES ON BATCH_JOB_INSTANCE (JOB_NAME, JOB_INSTANCE_ID);
CREATE INDEX CHUNKWISE_EXECUTIONS ON BATCH_JOB_EXECUTION (JOB_INSTANCE_ID, JOB_EXECUTION_ID);
CREATE INDEX CHUNKWISE_STATUSES ON BATCH_JOB_EXECUTION (STATUS, JOB_EXECUTION_ID);
CREATE INDEX CHUNKWISE_PARAMS ON BATCH_JOB_EXECUTION_PARAMS (JOB_EXECUTION_ID);
CREATE INDEX CHUNKWISE_STEPS ON BATCH_STEP_EXECUTION (JOB_EXECUTION_ID, STEP_NAME);
COMMIT;
