<?xml version="1.0" encoding="UTF-8"?>
<!-- Commands, values that pass between steps, numbered runs and tables of another prefix. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:util="http://www.springframework.org/schema/util"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd
      http://www.springframework.org/schema/util https://www.springframework.org/schema/util/spring-util.xsd">

  <import resource="common/database.xml"/>

  <batch:job-repository id="jobRepository" data-source="dataSource" transaction-manager="transactionManager"
      table-prefix="NIGHT_"/>

  <bean id="jobExplorer" class="org.springframework.batch.core.explore.support.JobExplorerFactoryBean"
      p:dataSource-ref="dataSource" p:transactionManager-ref="transactionManager" p:tablePrefix="NIGHT_"/>

  <util:properties id="settings">
    <prop key="label">backup</prop>
  </util:properties>

  <batch:job id="backUp" incrementer="runNumbers">
    <batch:step id="name" next="copy">
      <batch:tasklet ref="naming" transaction-manager="noTransactions"/>
      <batch:listeners>
        <batch:listener ref="promotion"/>
      </batch:listeners>
    </batch:step>
    <batch:step id="copy" next="sign">
      <batch:tasklet ref="copying"/>
    </batch:step>
    <batch:step id="sign">
      <batch:tasklet ref="signing"/>
    </batch:step>
  </batch:job>

  <bean id="runNumbers" class="org.springframework.batch.core.launch.support.RunIdIncrementer"/>
  <bean id="noTransactions" class="org.springframework.batch.support.transaction.ResourcelessTransactionManager"/>
  <bean id="naming" class="shop.Note" scope="job" p:text="#{settings['label']}-#{jobParameters['run.id']}"/>
  <bean id="promotion" class="org.springframework.batch.core.listener.ExecutionContextPromotionListener" p:keys="note"/>

  <bean id="command" abstract="true" class="org.springframework.batch.core.step.tasklet.SystemCommandTasklet"
      p:timeout="60000" p:terminationCheckInterval="20"/>

  <bean id="copying" parent="command" scope="step"
      p:command="cp,#{jobParameters[source]},out/#{jobExecutionContext[note]}.txt"/>

  <bean id="signing" parent="command" scope="step"
      p:workingDirectory="out" p:environmentParams="SIGNER=#{stepExecution.stepName}">
    <property name="command">
      <array>
        <value>sh</value>
        <value>-c</value>
        <value>echo "signed by $SIGNER" >> #{jobExecutionContext['note']}.txt</value>
      </array>
    </property>
  </bean>
</beans>
