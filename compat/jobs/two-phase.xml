<?xml version="1.0" encoding="UTF-8"?>
<!-- A file through a queue into a table, with two-phase commit. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:context="http://www.springframework.org/schema/context"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:c="http://www.springframework.org/schema/c"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd
      http://www.springframework.org/schema/context https://www.springframework.org/schema/context/spring-context.xsd">

  <import resource="common/orders.xml"/>
  <import resource="common/messages.xml"/>

  <context:property-placeholder location="classpath:common/batch.properties"/>

  <batch:job id="relayExactly">
    <batch:step id="publish" next="consume">
      <batch:tasklet>
        <batch:chunk reader="input" writer="send" commit-interval="4"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="consume">
      <batch:tasklet>
        <batch:chunk reader="receive" writer="insertOrders" commit-interval="4" reader-transactional-queue="true"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <bean id="input" parent="orderFile" scope="step" p:resource="file:#{jobParameters['input']}"/>

  <batch:job-repository id="jobRepository" isolation-level-for-create="DEFAULT"/>

  <bean id="jobLauncher" class="org.springframework.batch.core.launch.support.TaskExecutorJobLauncher"
      p:jobRepository-ref="jobRepository"/>

  <bean id="atomikos" class="com.atomikos.icatch.jta.UserTransactionManager"
      init-method="init" destroy-method="close"/>

  <bean id="transactionManager" class="org.springframework.transaction.jta.JtaTransactionManager"
      p:transactionManager-ref="atomikos" p:userTransaction-ref="atomikos"/>

  <bean id="dataSource" class="com.atomikos.jdbc.AtomikosDataSourceBean" init-method="init" destroy-method="close"
      depends-on="atomikos" p:uniqueResourceName="shop" p:maxPoolSize="4" p:localTransactionMode="true"
      p:xaDataSourceClassName="org.postgresql.xa.PGXADataSource">
    <property name="xaProperties">
      <props>
        <prop key="url">${db.url}</prop>
        <prop key="user">${db.user}</prop>
      </props>
    </property>
  </bean>

  <bean id="connectionFactory" class="com.atomikos.jms.AtomikosConnectionFactoryBean"
      init-method="init" destroy-method="close" depends-on="atomikos" p:uniqueResourceName="broker" p:maxPoolSize="4">
    <property name="xaConnectionFactory">
      <bean class="org.apache.activemq.artemis.jms.client.ActiveMQXAConnectionFactory"
          c:_0="${broker.url}" c:_1="${broker.user}" c:_2="${broker.password}"/>
    </property>
  </bean>
</beans>
