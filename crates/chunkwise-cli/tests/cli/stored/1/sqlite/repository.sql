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
INSERT INTO BATCH_JOB_INSTANCE VALUES(18,0,'xlsx','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(19,0,'gzip','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(20,0,'intake','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(21,0,'counted','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(22,0,'around-child','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(23,0,'child','d41d8cd98f00b204e9800998ecf8427e');
INSERT INTO BATCH_JOB_INSTANCE VALUES(24,0,'moving','d41d8cd98f00b204e9800998ecf8427e');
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
INSERT INTO BATCH_JOB_EXECUTION VALUES(1,2,1,'2026-12-31 11:23:38.480','2026-12-31 11:23:38.480','2026-12-31 11:23:38.505','COMPLETED','COMPLETED WITH SKIPS','','2026-12-31 11:23:38.505');
INSERT INTO BATCH_JOB_EXECUTION VALUES(2,2,2,'2026-12-31 11:23:38.533','2026-12-31 11:23:38.533','2026-12-31 11:23:38.555','COMPLETED','COMPLETED','','2026-12-31 11:23:38.555');
INSERT INTO BATCH_JOB_EXECUTION VALUES(3,1,3,'2026-12-31 11:23:38.583','2026-12-31 11:23:38.583',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:38.587');
INSERT INTO BATCH_JOB_EXECUTION VALUES(4,1,4,'2026-12-31 11:23:38.627','2026-12-31 11:23:38.627',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:38.630');
INSERT INTO BATCH_JOB_EXECUTION VALUES(5,2,5,'2026-12-31 11:23:38.667','2026-12-31 11:23:38.667',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:38.684');
INSERT INTO BATCH_JOB_EXECUTION VALUES(6,4,6,'2026-12-31 11:23:38.727','2026-12-31 11:23:38.727',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:38.772');
INSERT INTO BATCH_JOB_EXECUTION VALUES(7,4,7,'2026-12-31 11:23:38.812','2026-12-31 11:23:38.812',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:38.841');
INSERT INTO BATCH_JOB_EXECUTION VALUES(8,2,8,'2026-12-31 11:23:38.869','2026-12-31 11:23:38.869','2026-12-31 11:23:38.887','STOPPED','STOPPED','','2026-12-31 11:23:38.887');
INSERT INTO BATCH_JOB_EXECUTION VALUES(9,2,9,'2026-12-31 11:23:38.916','2026-12-31 11:23:38.916','2026-12-31 11:23:38.933','FAILED','FAILED','`sh` failed with exit status: 1','2026-12-31 11:23:38.933');
INSERT INTO BATCH_JOB_EXECUTION VALUES(10,1,10,'2026-12-31 11:23:38.959','2026-12-31 11:23:38.959',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:38.962');
INSERT INTO BATCH_JOB_EXECUTION VALUES(11,1,11,'2026-12-31 11:23:38.991','2026-12-31 11:23:38.991',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:38.993');
INSERT INTO BATCH_JOB_EXECUTION VALUES(12,1,12,'2026-12-31 11:23:39.027','2026-12-31 11:23:39.027',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.029');
INSERT INTO BATCH_JOB_EXECUTION VALUES(13,1,13,'2026-12-31 11:23:39.067','2026-12-31 11:23:39.067',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.069');
INSERT INTO BATCH_JOB_EXECUTION VALUES(14,1,14,'2026-12-31 11:23:39.118','2026-12-31 11:23:39.118',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.120');
INSERT INTO BATCH_JOB_EXECUTION VALUES(15,1,15,'2026-12-31 11:23:39.162','2026-12-31 11:23:39.162',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.165');
INSERT INTO BATCH_JOB_EXECUTION VALUES(16,1,16,'2026-12-31 11:23:39.208','2026-12-31 11:23:39.208',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.211');
INSERT INTO BATCH_JOB_EXECUTION VALUES(17,3,17,'2026-12-31 11:23:39.254','2026-12-31 11:23:39.254',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.286');
INSERT INTO BATCH_JOB_EXECUTION VALUES(18,1,18,'2026-12-31 11:23:39.321','2026-12-31 11:23:39.321',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.323');
INSERT INTO BATCH_JOB_EXECUTION VALUES(19,1,19,'2026-12-31 11:23:39.364','2026-12-31 11:23:39.364',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.367');
INSERT INTO BATCH_JOB_EXECUTION VALUES(20,1,20,'2026-12-31 11:23:39.409','2026-12-31 11:23:39.409',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.411');
INSERT INTO BATCH_JOB_EXECUTION VALUES(21,1,21,'2026-12-31 11:23:39.462','2026-12-31 11:23:39.462',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.465');
INSERT INTO BATCH_JOB_EXECUTION VALUES(22,1,22,'2026-12-31 11:23:39.509','2026-12-31 11:23:39.509',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.512');
INSERT INTO BATCH_JOB_EXECUTION VALUES(23,1,23,'2026-12-31 11:23:39.522','2026-12-31 11:23:39.522',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.524');
INSERT INTO BATCH_JOB_EXECUTION VALUES(24,1,24,'2026-12-31 11:23:39.566','2026-12-31 11:23:39.566',NULL,'STARTED','UNKNOWN','','2026-12-31 11:23:39.569');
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
INSERT INTO BATCH_STEP_EXECUTION VALUES(1,4,'load',1,'2026-12-31 11:23:38.483','2026-12-31 11:23:38.483','2026-12-31 11:23:38.502','COMPLETED',1,2,0,2,1,0,0,0,'COMPLETED','','2026-12-31 11:23:38.502');
INSERT INTO BATCH_STEP_EXECUTION VALUES(2,4,'export',2,'2026-12-31 11:23:38.536','2026-12-31 11:23:38.536','2026-12-31 11:23:38.553','COMPLETED',1,2,0,2,0,0,0,0,'COMPLETED','','2026-12-31 11:23:38.553');
INSERT INTO BATCH_STEP_EXECUTION VALUES(3,2,'load',3,'2026-12-31 11:23:38.587','2026-12-31 11:23:38.587',NULL,'STARTED',1,3,0,2,0,1,0,3,'EXECUTING','','2026-12-31 11:23:38.599');
INSERT INTO BATCH_STEP_EXECUTION VALUES(4,2,'export',4,'2026-12-31 11:23:38.630','2026-12-31 11:23:38.630',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:38.641');
INSERT INTO BATCH_STEP_EXECUTION VALUES(5,3,'send',5,'2026-12-31 11:23:38.669','2026-12-31 11:23:38.669','2026-12-31 11:23:38.682','COMPLETED',1,8,0,8,0,0,0,0,'COMPLETED','','2026-12-31 11:23:38.682');
INSERT INTO BATCH_STEP_EXECUTION VALUES(6,2,'take',5,'2026-12-31 11:23:38.684','2026-12-31 11:23:38.684',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:38.693');
INSERT INTO BATCH_STEP_EXECUTION VALUES(7,3,'fill',6,'2026-12-31 11:23:38.729','2026-12-31 11:23:38.729','2026-12-31 11:23:38.743','COMPLETED',1,12,0,12,0,0,0,0,'COMPLETED','','2026-12-31 11:23:38.743');
INSERT INTO BATCH_STEP_EXECUTION VALUES(8,1,'copy',6,'2026-12-31 11:23:38.745','2026-12-31 11:23:38.745',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:38.750');
INSERT INTO BATCH_STEP_EXECUTION VALUES(9,5,'copy:partition0',6,'2026-12-31 11:23:38.754','2026-12-31 11:23:38.754','2026-12-31 11:23:38.771','COMPLETED',2,4,0,4,0,0,0,0,'COMPLETED','','2026-12-31 11:23:38.771');
INSERT INTO BATCH_STEP_EXECUTION VALUES(10,1,'copy:partition1',6,'2026-12-31 11:23:38.772','2026-12-31 11:23:38.772',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:38.777');
INSERT INTO BATCH_STEP_EXECUTION VALUES(11,3,'both.right.note',7,'2026-12-31 11:23:38.815','2026-12-31 11:23:38.815','2026-12-31 11:23:38.824','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 11:23:38.824');
INSERT INTO BATCH_STEP_EXECUTION VALUES(12,3,'both.left.note',7,'2026-12-31 11:23:38.815','2026-12-31 11:23:38.815','2026-12-31 11:23:38.830','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 11:23:38.830');
INSERT INTO BATCH_STEP_EXECUTION VALUES(13,3,'round',7,'2026-12-31 11:23:38.832','2026-12-31 11:23:38.832','2026-12-31 11:23:38.839','COMPLETED',1,0,0,0,0,0,0,0,'COMPLETED','','2026-12-31 11:23:38.839');
INSERT INTO BATCH_STEP_EXECUTION VALUES(14,1,'round',7,'2026-12-31 11:23:38.841','2026-12-31 11:23:38.841',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:38.845');
INSERT INTO BATCH_STEP_EXECUTION VALUES(15,3,'inspect',8,'2026-12-31 11:23:38.871','2026-12-31 11:23:38.871','2026-12-31 11:23:38.885','COMPLETED',1,0,0,0,0,0,0,0,'REVIEW','','2026-12-31 11:23:38.885');
INSERT INTO BATCH_STEP_EXECUTION VALUES(16,2,'inspect',9,'2026-12-31 11:23:38.919','2026-12-31 11:23:38.919','2026-12-31 11:23:38.931','FAILED',0,0,0,0,0,0,0,1,'FAILED','`sh` failed with exit status: 1','2026-12-31 11:23:38.931');
INSERT INTO BATCH_STEP_EXECUTION VALUES(17,2,'copy',10,'2026-12-31 11:23:38.962','2026-12-31 11:23:38.962',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:38.969');
INSERT INTO BATCH_STEP_EXECUTION VALUES(18,2,'copy',11,'2026-12-31 11:23:38.993','2026-12-31 11:23:38.993',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.002');
INSERT INTO BATCH_STEP_EXECUTION VALUES(19,2,'copy',12,'2026-12-31 11:23:39.029','2026-12-31 11:23:39.029',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.037');
INSERT INTO BATCH_STEP_EXECUTION VALUES(20,2,'copy',13,'2026-12-31 11:23:39.069','2026-12-31 11:23:39.069',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.081');
INSERT INTO BATCH_STEP_EXECUTION VALUES(21,2,'copy',14,'2026-12-31 11:23:39.120','2026-12-31 11:23:39.120',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.132');
INSERT INTO BATCH_STEP_EXECUTION VALUES(22,2,'copy',15,'2026-12-31 11:23:39.165','2026-12-31 11:23:39.165',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.177');
INSERT INTO BATCH_STEP_EXECUTION VALUES(23,2,'copy',16,'2026-12-31 11:23:39.211','2026-12-31 11:23:39.211',NULL,'STARTED',1,5,0,5,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.223');
INSERT INTO BATCH_STEP_EXECUTION VALUES(24,1,'copy',17,'2026-12-31 11:23:39.257','2026-12-31 11:23:39.257',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.266');
INSERT INTO BATCH_STEP_EXECUTION VALUES(25,5,'copy:partition0',17,'2026-12-31 11:23:39.269','2026-12-31 11:23:39.269','2026-12-31 11:23:39.285','COMPLETED',3,5,0,5,0,0,0,0,'COMPLETED','','2026-12-31 11:23:39.285');
INSERT INTO BATCH_STEP_EXECUTION VALUES(26,2,'copy:partition1',17,'2026-12-31 11:23:39.286','2026-12-31 11:23:39.286',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.294');
INSERT INTO BATCH_STEP_EXECUTION VALUES(27,2,'copy',18,'2026-12-31 11:23:39.323','2026-12-31 11:23:39.323',NULL,'STARTED',1,1,0,1,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.336');
INSERT INTO BATCH_STEP_EXECUTION VALUES(28,2,'copy',19,'2026-12-31 11:23:39.367','2026-12-31 11:23:39.367',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.378');
INSERT INTO BATCH_STEP_EXECUTION VALUES(29,2,'copy',20,'2026-12-31 11:23:39.411','2026-12-31 11:23:39.411',NULL,'STARTED',1,5,0,5,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.427');
INSERT INTO BATCH_STEP_EXECUTION VALUES(30,2,'copy',21,'2026-12-31 11:23:39.465','2026-12-31 11:23:39.465',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.478');
INSERT INTO BATCH_STEP_EXECUTION VALUES(31,1,'call',22,'2026-12-31 11:23:39.512','2026-12-31 11:23:39.512',NULL,'STARTED',0,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.517');
INSERT INTO BATCH_STEP_EXECUTION VALUES(32,2,'copy',23,'2026-12-31 11:23:39.524','2026-12-31 11:23:39.524',NULL,'STARTED',1,2,0,2,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.536');
INSERT INTO BATCH_STEP_EXECUTION VALUES(33,2,'move',24,'2026-12-31 11:23:39.569','2026-12-31 11:23:39.569',NULL,'STARTED',1,0,0,0,0,0,0,0,'EXECUTING','','2026-12-31 11:23:39.575');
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
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(27,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(28,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(29,'{"@class":"java.util.HashMap","intake.files":"orders-2025-01-01.csv/orders-2025-01-02.csv/","intake.sha256.orders-2025-01-01.csv":"127435c6f96427cff6c65a631c93b274f377ac5e8bb8254a46413eb1548cec6d","intake.sha256.orders-2025-01-02.csv":"f67a8664da13da5d5cd3daeab52632d3aad9a5407d1a0a2facc6f7881f69caad"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(30,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(31,'{"@class":"java.util.HashMap","chunkwise.child":"child/d41d8cd98f00b204e9800998ecf8427e"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(32,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_STEP_EXECUTION_CONTEXT VALUES(33,'{"@class":"java.util.HashMap","file_count":["java.lang.Long",1],"pending_files":"[{\"path\":\"{folder}/letter-1.txt\",\"stamp\":{\"bytes\":14,\"nanoseconds\":3600000000000},\"to\":{\"path\":\"{folder}/sent/letter-1.txt\",\"token\":3003370936}}]"}',NULL);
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
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(18,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(19,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(20,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(21,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(22,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(23,'{"@class":"java.util.HashMap"}',NULL);
INSERT INTO BATCH_JOB_EXECUTION_CONTEXT VALUES(24,'{"@class":"java.util.HashMap"}',NULL);
CREATE TABLE BATCH_JOB_INSTANCE_SEQ (ID INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO BATCH_JOB_INSTANCE_SEQ VALUES(24);
CREATE TABLE BATCH_JOB_EXECUTION_SEQ (ID INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO BATCH_JOB_EXECUTION_SEQ VALUES(24);
CREATE TABLE BATCH_STEP_EXECUTION_SEQ (ID INTEGER PRIMARY KEY AUTOINCREMENT);
INSERT INTO BATCH_STEP_EXECUTION_SEQ VALUES(33);
CREATE TABLE CHUNKWISE_REPOSITORY (
    ID VARCHAR(32) NOT NULL PRIMARY KEY,
    SCHEMA_VERSION INTEGER NOT NULL
);
INSERT INTO CHUNKWISE_REPOSITORY VALUES('3313d48d1966c2fbadd84bbc39d6c890',1);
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
INSERT INTO CHUNKWISE_IDENTITY VALUES('xlsx','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('gzip','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('intake','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('counted','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('around-child','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('child','[]');
INSERT INTO CHUNKWISE_IDENTITY VALUES('moving','[]');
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
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(18,'{"source":"{folder}/xlsx.toml","definition":"594ee3ca67bc2315261b6ab6f20510fc","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(19,'{"source":"{folder}/gzip.toml","definition":"8889d8a0c0aa2b2c6ac584fae4379c25","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(20,'{"source":"{folder}/intake.toml","definition":"a4d926bca342fde9dbc7d469f80ef6dc","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(21,'{"source":"{folder}/counted.toml","definition":"cd9bd1514cb83ace37005751419e9878","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(22,'{"source":"{folder}/child.toml","definition":"70769846d87dae89a48e16b944854350","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(23,'{"source":"{folder}/inner.toml","definition":"199931252d5d1d18fb2a1ab12b0ef59b","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
INSERT INTO CHUNKWISE_JOB_DETAILS VALUES(24,'{"source":"{folder}/moving.toml","definition":"842ca46f5120acc8dccdeabd93589bda","failures":[],"killed":false,"earlier_steps":[],"series":"d41d8cd98f00b204e9800998ecf8427e","replay_of":null}');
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
INSERT INTO CHUNKWISE_SERIES VALUES('xlsx','d41d8cd98f00b204e9800998ecf8427e',18);
INSERT INTO CHUNKWISE_SERIES VALUES('gzip','d41d8cd98f00b204e9800998ecf8427e',19);
INSERT INTO CHUNKWISE_SERIES VALUES('intake','d41d8cd98f00b204e9800998ecf8427e',20);
INSERT INTO CHUNKWISE_SERIES VALUES('counted','d41d8cd98f00b204e9800998ecf8427e',21);
INSERT INTO CHUNKWISE_SERIES VALUES('around-child','d41d8cd98f00b204e9800998ecf8427e',22);
INSERT INTO CHUNKWISE_SERIES VALUES('child','d41d8cd98f00b204e9800998ecf8427e',23);
INSERT INTO CHUNKWISE_SERIES VALUES('moving','d41d8cd98f00b204e9800998ecf8427e',24);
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
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(8,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":1,"position":[{"id":{"epoch":1,"random":2041716512},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"above":null,"start":{"key":["n"],"last":[],"upper":[["integer","4"]],"rows":0},"rows_before":0}]},{"share":[{"above":[["integer","4"]],"start":{"key":["n"],"last":[],"upper":[["integer","8"]],"rows":0},"rows_before":4}]},{"share":[{"above":[["integer","8"]],"start":{"key":["n"],"last":[],"upper":[["integer","12"]],"rows":0},"rows_before":8}]}]}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":6},"is_managing":true}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(9,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":4,"position":[{"key":["n"],"last":[["integer","4"]],"upper":[["integer","4"]],"rows":4}],"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":2041716512},"index":0}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(10,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":1,"position":null,"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":2041716512},"index":1}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(11,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":7},"lane":{"name":"both.right","forks":[{"place":{"horizon":0,"furthest":0,"began":7},"has_run_a_step":false,"floor":0,"context":{"@class":"java.util.HashMap"}}],"context":{"@class":"java.util.HashMap"},"has_stopped_itself":false}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(12,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/shop.db","sequence":2,"position":null,"is_complete":true},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":7},"lane":{"name":"both.left","forks":[{"place":{"horizon":0,"furthest":0,"began":7},"has_run_a_step":false,"floor":0,"context":{"@class":"java.util.HashMap"}}],"context":{"@class":"java.util.HashMap"},"has_stopped_itself":false}}');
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
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(24,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":1,"position":[{"id":{"epoch":1,"random":2421468798},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":7,"line":2,"bytes":{"offset":20,"xxh3":9657910025020384585},"lead":8101417322696174168}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":27,"line":7,"bytes":{"offset":16,"xxh3":10102629438798910644},"lead":7989639320836492705}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":43,"line":11,"bytes":{"offset":15,"xxh3":11772887313833349675},"lead":6621156057039502362}}],"withheld":["intake."]}]}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":17},"is_managing":true}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(25,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":4,"position":[[["",{"offset":20,"xxh3":8205653662212321955,"line":6,"last":"Lf","may_be_utf8":false}]]],"is_complete":true},"failures":[],"progress":{"done":20,"total":20},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":2421468798},"index":0}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(26,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"offset":7,"xxh3":7844499804307389571,"line":2,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":7,"total":16},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":0,"furthest":0,"began":0},"partition":{"plan":{"epoch":1,"random":2421468798},"index":1}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(27,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"records":1,"xxh3":9895412552834341237}]]],"is_complete":false},"failures":[],"progress":{"done":1080,"total":1080},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":18}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(28,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"offset":14,"xxh3":12988101284398073571,"line":3,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":63,"total":63},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":19}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(29,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["orders-2025-01-01.csv",{"offset":30,"xxh3":2045153021531981168,"line":5,"last":"Lf","may_be_utf8":false}],["orders-2025-01-02.csv",{"offset":18,"xxh3":5441994356243155787,"line":3,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":1202,"total":2000},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":20}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(30,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[{"key":[],"last":[],"upper":null,"rows":2,"digest":{"whole":11744628451043073241,"sorted":11744628451043073241},"guessed":[["n","integer"]]}],"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":21}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(31,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":1,"position":null,"is_complete":false},"failures":[],"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":22}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(32,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":[[["",{"offset":14,"xxh3":12988101284398073571,"line":3,"last":"Text","may_be_utf8":false}]]],"is_complete":false},"failures":[],"progress":{"done":14,"total":58},"killed":false,"has_loose_work":false,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":23}}');
INSERT INTO CHUNKWISE_STEP_DETAILS VALUES(33,0,'{"pass":0,"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"checkpoint":{"decider":"sqlite:{folder}/repository.db","sequence":2,"position":null,"is_complete":false},"failures":[],"killed":false,"has_loose_work":true,"has_branches":false,"place":{"horizon":9223372036854775807,"furthest":9223372036854775807,"began":24}}');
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
INSERT INTO CHUNKWISE_state VALUES('13372274f244f885628790b38effd022','content','intake 127435c6f96427cff6c65a631c93b274f377ac5e8bb8254a46413eb1548cec6d','text','orders-2025-01-01.csv in execution 20',0);
INSERT INTO CHUNKWISE_state VALUES('5ea6400146988cc269ccf305d3a90a18','content','intake f67a8664da13da5d5cd3daeab52632d3aad9a5407d1a0a2facc6f7881f69caad','text','orders-2025-01-02.csv in execution 20',0);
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
INSERT INTO CHUNKWISE_checkpoint VALUES('3e9ebdf6700feed401ed723ef8dab581','export','export','3313d48d1966c2fbadd84bbc39d6c890',1,4,NULL,'{"format":1,"pass":0,"step_execution":2,"position":[{"key":["id"],"last":[["integer","3"]],"upper":[["integer","3"]],"rows":2}],"marks":[[{"file":[{"path":"{folder}/night-1.csv","length":23,"crc32":789534404,"layout":822735951}],"book":{"split":{"name":"night-1.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","mark.holder":"execution 2 of job `export`","mark.up_to":["java.lang.Long",3]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"COMPLETED","description":""},"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"772a3e36b825b68c690f59703a38b4ab"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('3d5f1747a5445a3147ebd30d222b7041','export','export','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":4,"position":[{"key":["id"],"last":[["integer","6"]],"upper":[["integer","9"]],"rows":2}],"marks":[[{"file":[{"path":"{folder}/night-2.csv","length":23,"crc32":4078833820,"layout":822735951}],"book":{"split":{"name":"night-2.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","mark.above":["java.lang.Long",3],"mark.found":["java.lang.Long",3],"mark.holder":"execution 4 of job `export`","mark.up_to":["java.lang.Long",9]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"3fb4144d3016e62ac20fe18626a57974"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('2c964a56afc415b69c478f365e1b9147','review','inspect','3313d48d1966c2fbadd84bbc39d6c890',1,3,NULL,'{"format":1,"pass":0,"step_execution":15,"position":null,"marks":[],"context":{"@class":"java.util.HashMap","exit_status":["java.lang.Long",4]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":{"code":"REVIEW","description":""},"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"0b8c566a78d6e5c6264f2049f91bcce4"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('5b98f3ad09986adff24649e4f3a04963','review','inspect','3313d48d1966c2fbadd84bbc39d6c890',1,1,NULL,'{"format":1,"pass":0,"step_execution":16,"position":null,"marks":[],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"f1374dd3799c32218ac036abc11882fe"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('acf5101e46d936af379eea7c9b2bb34e','json','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":17,"position":[[["",{"records":2,"xxh3":4831395885931527770,"columns":[["n","number"]]}]]],"marks":[[{"file":[{"path":"{folder}/copy.json","length":18,"crc32":2383864467,"layout":1883608644}],"book":{"split":{"name":"copy.json","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":true}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"bbb8b34dbc5096326efbf484afe20798"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('3c9fcbdaba579de91a438fa048c841ea','xml','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":18,"position":[[["",{"records":2,"xxh3":119736154808591778,"columns":[["n","text"]]}]]],"marks":[[{"file":[{"path":"{folder}/copy.xml","length":101,"crc32":1361777017,"layout":2602412046}],"book":{"split":{"name":"copy.xml","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"a209cc9c9a46ae2f43640102b6524a50"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('d5c75e4ab836733456d035cc7dec85bc','lines','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":19,"position":[[["",{"offset":8,"xxh3":15311822939566587055,"lines":2,"records":2,"is_unended":false}]]],"marks":[[{"file":[{"path":"{folder}/lines.txt","length":12,"crc32":1361401451,"layout":829775826}],"book":{"split":{"name":"lines.txt","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"89fe230bf5a442e36947e3f4f497af83"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('3b1c2b8a59c0e3f2f1463aec2e30d0a9','fixed','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":20,"position":[[["",{"offset":8,"xxh3":15311822939566587055,"line":2,"has_lines":true}]]],"marks":[[{"file":[{"path":"{folder}/copy.jsonl","length":16,"crc32":3197683269,"layout":1642870990}],"book":{"split":{"name":"copy.jsonl","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":false}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"5cd9efaaa37412352525d149a5626ea1"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('abb0f0535e9a234e459cebba7406abed','records','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":21,"position":[[["",{"records":3,"xxh3":4495524288685201567,"is_all":false}]]],"marks":[[{"file":[{"path":"{folder}/fixed.txt","length":16,"crc32":2748450524,"layout":154212974}],"book":{"split":{"name":"fixed.txt","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":{"counters":{"records":2,"rows":2,"groups":0,"before_group":[0,0]},"key":[],"group_totals":[],"file_totals":[["integer","2"],["integer","3"]]}}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","sum":["java.lang.Long",3]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"38e77db948315692c344dc3c18931f80"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('18d0084a9348bc09ed3a5e22a0fc1c1b','split','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":22,"position":[[["",{"offset":14,"xxh3":12988101284398073571,"line":3,"last":"Text","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/kind-{value}.csv.spool","length":29,"crc32":1085765169,"layout":373427815}],"book":{"split":{"name":"kind-{value}.csv","column":"kind","rows":null},"gzip":false,"shards":{"a":{"part":1,"rows":2,"state":null}},"files":1,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"5964ec3a13c257c83c92a4b552760c8e"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('4821ee254b01af1b419b8632adc5a941','groups','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":23,"position":[{"reader":[["",{"offset":26,"xxh3":17913299250631497579,"line":6,"last":"Text","may_be_utf8":false}]],"keys":[[["text","a"]]]}],"marks":[[{"file":[{"path":"{folder}/groups.csv","length":14,"crc32":2695372948,"layout":3786469380}],"book":{"split":{"name":"groups.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":5,"written":5,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"2e80a9de84ef7b8ddf7dab4be7a05648"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('63f17cb23bac8650d6f6db0690a5107a','ranges','copy','3313d48d1966c2fbadd84bbc39d6c890',1,1,NULL,'{"format":1,"pass":0,"step_execution":24,"position":[{"id":{"epoch":1,"random":2421468798},"pass":0,"checkpoints":"Refuse","partitions":[{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":7,"line":2,"bytes":{"offset":20,"xxh3":9657910025020384585},"lead":8101417322696174168}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":27,"line":7,"bytes":{"offset":16,"xxh3":10102629438798910644},"lead":7989639320836492705}}],"withheld":["intake."]},{"share":[{"files":[{"name":""}],"range":{"file_size":58,"head":{"offset":7,"xxh3":17593590026288254434},"start":43,"line":11,"bytes":{"offset":15,"xxh3":11772887313833349675},"lead":6621156057039502362}}],"withheld":["intake."]}]}],"marks":[[{"file":[{"path":"{folder}/ranges.csv","length":0,"crc32":0,"layout":0,"own":[{"inode":9978551,"born":{"secs":1798716219,"nanos":262081700}}]}],"book":{"split":{"name":"ranges.csv","column":null,"rows":null},"gzip":false,"shards":{},"files":0,"staged":[],"joined":["{folder}/ranges.csv",[]]}}]],"context":{"@class":"java.util.HashMap","output.joined.{joined}":true},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"c3da7b21b7fd5a76546eb7e137e562a8"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('664a960cef6a5ce60aa8565266bf3ee6','ranges','copy:partition0','3313d48d1966c2fbadd84bbc39d6c890',1,4,NULL,'{"format":1,"pass":0,"step_execution":25,"position":[[["",{"offset":20,"xxh3":8205653662212321955,"line":6,"last":"Lf","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/ranges.csv.partition0","length":99,"crc32":2504881771,"layout":2980604748}],"book":{"split":{"name":"ranges.csv.partition0","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[],"is_piece":true}}]],"context":{"@class":"java.util.HashMap","output.joined.{joined}":true,"output.piece.{joined}":"{\"partition\":0,\"length\":99,\"crc32\":2504881771}","partition":["java.lang.Long",0]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":5,"written":5,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":3,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":true,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"54bf50bc984b9b642344bca21bf77d78"},"plan":{"epoch":1,"random":2421468798}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('1baac7666f97e0edd8571e7b0b1b0ac5','ranges','copy:partition1','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":26,"position":[[["",{"offset":7,"xxh3":7844499804307389571,"line":2,"last":"Text","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/ranges.csv.partition1","length":87,"crc32":3855581878,"layout":2980604748}],"book":{"split":{"name":"ranges.csv.partition1","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[],"is_piece":true}}]],"context":{"@class":"java.util.HashMap","output.joined.{joined}":true,"output.piece.{joined}":"{\"partition\":1,\"length\":87,\"crc32\":3855581878}","partition":["java.lang.Long",1]},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"06a3e02d61e24118f1a42878830af03b"},"plan":{"epoch":1,"random":2421468798}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('b26200536aadff851c7d5a72eed9f014','xlsx','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":27,"position":[[["",{"records":1,"xxh3":9895412552834341237}]]],"marks":[[{"file":[{"path":"{folder}/xlsx.csv","length":53,"crc32":1173165171,"layout":860674096}],"book":{"split":{"name":"xlsx.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":1,"written":1,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"0e11e3f0b0699703524cde6b5652075c"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('2b1af41409d3507661219f64104162d6','gzip','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":28,"position":[[["",{"offset":14,"xxh3":12988101284398073571,"line":3,"last":"Text","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/gzip.csv","length":15,"crc32":3010129737,"layout":373427815}],"book":{"split":{"name":"gzip.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"6f4f5ff63f0029b0559070cba3156f16"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('8f54c8ffcc1e727cd6a92581d260b517','intake','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":29,"position":[[["orders-2025-01-01.csv",{"offset":30,"xxh3":2045153021531981168,"line":5,"last":"Lf","may_be_utf8":false}],["orders-2025-01-02.csv",{"offset":18,"xxh3":5441994356243155787,"line":3,"last":"Text","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/intake.csv","length":40,"crc32":1293389367,"layout":800269024}],"book":{"split":{"name":"intake.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap","intake.files":"orders-2025-01-01.csv/orders-2025-01-02.csv/","intake.sha256.orders-2025-01-01.csv":"127435c6f96427cff6c65a631c93b274f377ac5e8bb8254a46413eb1548cec6d","intake.sha256.orders-2025-01-02.csv":"f67a8664da13da5d5cd3daeab52632d3aad9a5407d1a0a2facc6f7881f69caad"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":5,"written":5,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"97bf2cf5343c78a011dcf9f9578f3ce6"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('8f73f52c284a86080d8c9ffaeda4b473','counted','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":30,"position":[{"key":[],"last":[],"upper":null,"rows":2,"digest":{"whole":11744628451043073241,"sorted":11744628451043073241},"guessed":[["n","integer"]]}],"marks":[[{"file":[{"path":"{folder}/counted.csv","length":6,"crc32":2166976597,"layout":2237573413}],"book":{"split":{"name":"counted.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"8f8738a605f6568586dd27172946ce3f"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('b71ac16ac6b435d040633c021be870c9','around-child','call','3313d48d1966c2fbadd84bbc39d6c890',1,1,NULL,'{"format":1,"pass":0,"step_execution":31,"position":null,"marks":[],"context":{"@class":"java.util.HashMap","chunkwise.child":"child/d41d8cd98f00b204e9800998ecf8427e"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"1e91b0683a2097d21ec987a40adcf1a2"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('dd9d4a13df629c825c4a213240b4accc','child','copy','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":32,"position":[[["",{"offset":14,"xxh3":12988101284398073571,"line":3,"last":"Text","may_be_utf8":false}]]],"marks":[[{"file":[{"path":"{folder}/child.csv","length":15,"crc32":3010129737,"layout":373427815}],"book":{"split":{"name":"child.csv","column":null,"rows":null},"gzip":false,"shards":{"":{"part":0,"rows":0,"state":null}},"files":0,"staged":[]}}]],"context":{"@class":"java.util.HashMap"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":2,"written":2,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"988eaadbbe8f12f8c413d8606f918835"}}');
INSERT INTO CHUNKWISE_checkpoint VALUES('823a5801c5cc9382777842fa373134e4','moving','move','3313d48d1966c2fbadd84bbc39d6c890',1,2,NULL,'{"format":1,"pass":0,"step_execution":33,"position":null,"marks":[],"context":{"@class":"java.util.HashMap","file_count":["java.lang.Long",1],"pending_files":"[{\"path\":\"{folder}/letter-1.txt\",\"stamp\":{\"bytes\":14,\"nanoseconds\":3600000000000},\"to\":{\"path\":\"{folder}/sent/letter-1.txt\",\"token\":3003370936}}]"},"job_changes":{"put":{"@class":"java.util.HashMap"},"removed":[]},"counters":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":1,"rollbacks":0,"retries":0},"earlier":{"read":0,"written":0,"filtered":0,"read_skips":0,"process_skips":0,"write_skips":0,"commits":0,"rollbacks":0,"retries":0},"complete":false,"exit":null,"rejects":0,"epoch":1,"branches":0,"lineage":{"id":"b7df13398fa886c021355a96e38ceba3"}}');
DELETE FROM sqlite_sequence;
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_INSTANCE_SEQ',24);
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_EXECUTION_SEQ',24);
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_INSTANCE',24);
INSERT INTO sqlite_sequence VALUES('BATCH_JOB_EXECUTION',24);
INSERT INTO sqlite_sequence VALUES('BATCH_STEP_EXECUTION_SEQ',33);
INSERT INTO sqlite_sequence VALUES('BATCH_STEP_EXECUTION',33);
CREATE INDEX CHUNKWISE_INSTANCES ON BATCH_JOB_INSTANCE (JOB_NAME, JOB_INSTANCE_ID);
CREATE INDEX CHUNKWISE_EXECUTIONS ON BATCH_JOB_EXECUTION (JOB_INSTANCE_ID, JOB_EXECUTION_ID);
CREATE INDEX CHUNKWISE_STATUSES ON BATCH_JOB_EXECUTION (STATUS, JOB_EXECUTION_ID);
CREATE INDEX CHUNKWISE_PARAMS ON BATCH_JOB_EXECUTION_PARAMS (JOB_EXECUTION_ID);
CREATE INDEX CHUNKWISE_STEPS ON BATCH_STEP_EXECUTION (JOB_EXECUTION_ID, STEP_NAME);
COMMIT;
